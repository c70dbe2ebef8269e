"""What the steps leave in `.binreg/`: their records, the checks on them, and clearing up."""
