import os


def trace(name: str) -> None:
    with open(os.environ["TRACE"], "a", encoding="utf-8") as file:
        print(name, file=file)
