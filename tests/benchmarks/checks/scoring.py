def figures(h, r):
    return {}
