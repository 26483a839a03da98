def title(name):
    words = name.split()
    capitals = [word.capitalize() for word in words]
    joined = " ".join(capitals)
    framed = f"[{joined}]"
    return framed
