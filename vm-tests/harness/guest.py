"""A host's end of the guest protocol."""

import itertools
import json


class Peer:
    def __init__(self, reader, writer):
        self.reader, self.writer = reader, writer
        self.ids = itertools.count(1)

    def write(self, line):
        self.writer.write(line + b"\n")
        self.writer.flush()

    def read(self):
        return json.loads(self.reader.readline())

    def attempt(self, op, /, **fields):
        serial = next(self.ids)
        self.write(json.dumps({"id": serial, "op": op, **fields}).encode())
        reply = self.read()
        assert reply["id"] == serial, reply
        return reply

    def call(self, op, /, **fields):
        reply = self.attempt(op, **fields)
        assert reply["ok"] is True, reply
        return reply

    def refusal(self, code, op, /, **fields):
        reply = self.attempt(op, **fields)
        assert reply["ok"] is False and reply["error"]["code"] == code, reply
        return reply

    def dump(self, **fields):
        """The nodes by title. Of those with one title, the last wins."""

        def walk(nodes):
            for node in nodes:
                yield node["title"], node
                yield from walk(node["children"])

        return dict(walk(self.call("ax_dump", **fields)["nodes"]))

    def close(self):
        self.writer.close()
        self.reader.close()
