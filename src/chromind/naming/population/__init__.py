"""What both models share: agents' vision, who talks to whom, and runs."""
