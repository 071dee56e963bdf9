"""The networks: any encoder under any head, their shared layers, and pretrained weights."""
