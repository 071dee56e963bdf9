"""What is kept on disk: model folders, their cards, and workdirs. See docs/formats.md."""
