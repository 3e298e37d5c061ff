"""Read and propose shared guidance for agents."""
