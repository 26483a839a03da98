add_traced(gone gone)
