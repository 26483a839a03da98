add_traced(new new)
