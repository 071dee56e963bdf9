"""What people read: tables for the terminal, and self-contained HTML."""
