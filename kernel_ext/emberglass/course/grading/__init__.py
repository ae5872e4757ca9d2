"""`emberglass grade`: runs each submission in a kernel of its own, and checks its functions there."""
