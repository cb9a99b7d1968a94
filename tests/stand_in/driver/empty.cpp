// A library with a driver's name and none of its symbols.
