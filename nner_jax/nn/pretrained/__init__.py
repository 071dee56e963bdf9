"""Where weights come from before training: the model hub, and files of word vectors."""
