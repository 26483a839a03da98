import os


def start(name: str) -> None:
    with open(os.environ["TRACE"], "a") as trace:
        trace.write(name + "\n")
