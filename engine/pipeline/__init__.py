"""Study to keyed tasks and their results, for the window and the command line alike."""
