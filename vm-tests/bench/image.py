"""Runs a command on the container image's files and with its environment, without an engine."""

import json
import subprocess
import tarfile

# The shell's mounts end with the command. /usr comes last, because it has `mount` itself.
ENTER = """for folder in etc var usr; do mount --bind "$0/$folder" /$folder; done
    exec setpriv --inh-caps=-all --ambient-caps=-all "$@" """


class Image:
    def __init__(self, archive, folder):
        with tarfile.open(archive) as parts:
            (manifest,) = json.load(parts.extractfile("manifest.json"))
            variables = json.load(parts.extractfile(manifest["Config"]))["config"]["Env"]
            layer = parts.extractfile(manifest["Layers"][0]).read()
        subprocess.run(["tar", "-xzC", folder, "./etc", "./usr", "./var"], input=layer, check=True)
        self.env = dict(variable.split("=", 1) for variable in variables)
        self.via = ["unshare", "--map-current-user", "--keep-caps", "--mount", "sh", "-ec", ENTER, folder]
