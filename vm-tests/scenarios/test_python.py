"""The Python package: its desktop, its Gymnasium environment and its runner.

The package is imported inside each test, since it is installed only once one of them has been selected.
"""

import collections
import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from harness.desktop import QUICK_START, processes_of
from harness.served import ADMIN_TOKEN, TOKEN, Served
from harness.waiting import comes_true, eventually

pytestmark = pytest.mark.once

REPO = Path(__file__).parents[2]
SETTINGS = ".config/dconf/user"
SMALL = ["--monitor=1024x768"]


@pytest.fixture(autouse=True)
def quick_start(monkeypatch):
    for name, value in {
        **QUICK_START,
        "PYTHONPATH": f"{REPO}/vm-tests",
        "RAY_USAGE_STATS_ENABLED": "0",
        # At Ray's usual priority, its desktops would get almost no processor time beside other scenarios.
        "RAY_worker_niceness": "0",
    }.items():
        monkeypatch.setenv(name, value)


def test_a_local_desktop_edits_a_file_and_leaves_nothing():
    from gnome_agent_bridge import Desktop, ToolError

    with Desktop.local(flags=SMALL) as desktop:
        path = desktop.put("Documents/Grüße #1.txt", b"one\n")
        desktop.call("launch_app", app="Text Editor", files=[path])
        desktop.call("run", script='ctrl+End, send(" two"), ctrl+s')
        eventually(lambda: desktop.get("Documents/Grüße #1.txt"), b"one two\n")
        assert desktop.call("screenshot").image.startswith(b"\x89PNG") and desktop.trace() == {}
        assert "reset" not in str([tool.name for tool in desktop.tools()])
        with pytest.raises(ToolError, match="window_not_found"):
            desktop.call("focus_window", title="absent")
        with pytest.raises(FileNotFoundError):
            desktop.get("absent")
    folder = Path(path).parents[2]
    assert not folder.exists() and processes_of(folder) == []


def test_a_remote_desktop_says_why_it_cannot_be_used(desktop, agent, tmp_path):
    from gnome_agent_bridge import Desktop, DesktopError, DesktopLost

    site = Served(tmp_path, env=desktop.env)
    with (
        Desktop.remote(site.url, "not the token") as remote,
        pytest.raises(DesktopError, match="unauthorized"),
    ):
        remote.call("list_windows")
    with Desktop.remote(site.url, f"{TOKEN}\n", ADMIN_TOKEN) as remote:
        remote.call("pointer_move", x=60, y=500)
        assert desktop.evaluate("global.get_pointer().slice(0, 2)") == [60, 500]
        with pytest.raises(DesktopError, match="--headless"):
            remote.reset()
        remote.call("list_windows")
        site.close()
        with pytest.raises(DesktopLost):
            remote.call("list_windows")


class CopyANumber:
    def set_up(self, desktop, random):
        self.number = str(random.integers(10**6))
        return f"Put {self.number} on the clipboard."

    def score(self, desktop):
        return 1.0 if desktop.call("clipboard_get").get("text") == self.number else None


@pytest.mark.slow
@pytest.mark.filterwarnings("error::UserWarning")
def test_the_environment_passes_gymnasium_s_checker_and_rewards_a_solution():
    import gymnasium
    from gymnasium.utils.env_checker import check_env

    from gnome_agent_bridge import Desktop

    name = "gnome_agent_bridge.environment:GnomeDesktop-v0"
    with gymnasium.make(name, task=CopyANumber(), desktop=Desktop.local(flags=SMALL)) as env:
        check_env(env.unwrapped)
        instruction = env.reset(seed=7)[0]["instruction"]
        assert env.step("[]")[1:] == (0.0, False, False, {"error": "invalid_action"})
        action = {"tool": "clipboard_set", "arguments": {"text": instruction.split()[1]}}
        assert env.step(json.dumps(action))[1:] == (1.0, True, False, {})
        assert env.reset(seed=7)[0]["instruction"] == instruction


def leave_traces(desktop, number):
    """Fails if it finds anything of another episode. It leaves a window, file, clipboard and setting."""
    assert desktop.call("list_windows")["windows"] == [] and not desktop.call("clipboard_get").get("text")
    assert desktop.listdir("Documents") == [] and b"command-history" not in desktop.get(SETTINGS)
    desktop.put(f"Documents/{number}", b"")
    # The shell's dialog for commands keeps them in a setting.
    desktop.call("press_key", key="alt+F2", observe="none")
    desktop.call("type_text", text="gnome-calculator\n", observe="none")
    desktop.call("wait", window="Calculator", ms=45_000)
    script = f'send("{number}*3"), Return, ctrl+a, ctrl+c'
    desktop.call("run", script=script, window="Calculator", observe="none")
    eventually(lambda: b"command-history" in desktop.get(SETTINGS))
    return float(desktop.call("clipboard_get")["text"])


@pytest.fixture
def cluster():
    import ray
    from ray.cluster_utils import Cluster

    small = {"object_store_memory": 100 << 20, "node_ip_address": "127.0.0.1"}
    cluster = Cluster(
        initialize_head=True, head_node_args={"num_cpus": 1, "include_dashboard": False, **small}
    )
    cluster.second = cluster.add_node(num_cpus=1, **small)
    ray.init(address=cluster.address)
    ray.cloudpickle.register_pickle_by_value(sys.modules[__name__])
    yield cluster
    ray.shutdown()
    cluster.shutdown()


@pytest.mark.slow
def test_each_episode_has_one_result_although_a_node_is_killed(cluster, tmp_path):
    from gnome_agent_bridge import Desktop
    from gnome_agent_bridge.runner import run_episodes

    count, lines = int(os.environ.get("EPISODES", 200)), tmp_path / "results.jsonl"

    def kill_midway():
        comes_true(lambda: lines.exists() and lines.read_text().count("\n") >= count // 2, 3600)
        cluster.remove_node(cluster.second, allow_graceful=False)

    threading.Thread(target=kill_midway, daemon=True).start()
    results = run_episodes(leave_traces, range(count), [Desktop.local(flags=SMALL)] * 2, tmp_path)
    assert [(result.score, result.error) for result in results] == [(3 * it, None) for it in range(count)]
    assert sorted(json.loads(line)["index"] for line in lines.read_text().splitlines()) == list(range(count))
    assert len({result.node for result in results}) == 2
    assert collections.Counter(result.attempts for result in results)[2] == 1
    eventually(lambda: list(Path("/tmp").glob("agent-bridge-desktop-*/home/Documents/*")), [])


@pytest.mark.slow
def test_an_episode_that_fails_or_hangs_is_a_result_and_its_text_stays_text(cluster, tmp_path):
    from gnome_agent_bridge import Desktop
    from gnome_agent_bridge.runner import run_episodes

    def play(desktop, episode):
        if episode == "hang":
            threading.Event().wait()
        return float(episode)

    results = run_episodes(play, ["<b>", "hang", "0.5"], [Desktop.local(flags=SMALL)], tmp_path, timeout=20)
    assert [(result.score, result.attempts) for result in results] == [(None, 1), (None, 1), (0.5, 1)]
    assert "ValueError" in results[0].error and "over 20 s" in results[1].error
    assert "<b>" not in (tmp_path / "report.html").read_text()
    with pytest.raises(FileExistsError):
        run_episodes(play, ["1"], [Desktop.local()], tmp_path)


@pytest.mark.slow
def test_the_miniwob_example_writes_a_report_that_links_to_traces(tmp_path):
    tasks = ["--task=click-link", "--task=enter-text"]
    subprocess.run([sys.executable, REPO / "python/examples/play_miniwob.py", tmp_path, *tasks], check=True)
    results = [json.loads(line) for line in (tmp_path / "results.jsonl").read_text().splitlines()]
    assert [result["score"] for result in results] == [1, 1]
    for result in results:
        assert f'href="{result["trace"]}"' in (tmp_path / "report.html").read_text()
        assert "click_element" in (tmp_path / result["trace"]).read_text()
