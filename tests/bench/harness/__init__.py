"""What all benchmark suites share: the emulator, isolation, statistics and the report."""
