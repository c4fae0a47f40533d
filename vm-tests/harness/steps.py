def step(tool, /, **arguments):
    """One of `run`'s steps."""
    return {"tool": tool, "arguments": arguments}
