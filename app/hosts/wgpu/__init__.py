"""wgpu's devices, passes and queues."""
