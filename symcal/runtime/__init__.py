"""What any run needs: time limits, worker processes and files."""
