"""What the cogs call: settings, audiences, voices, history and jobs."""
