"""Files and archives as bytes, text, rows, JSON values and XML elements, in bounded memory."""
