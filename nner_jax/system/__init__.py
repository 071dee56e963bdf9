"""What the program needs of its machine: files, the model hub, processes and progress."""
