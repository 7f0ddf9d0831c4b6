//! All that the window and the command line can do.
