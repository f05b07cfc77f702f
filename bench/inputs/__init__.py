"""What is translated. Each input is made on first use, and kept."""
