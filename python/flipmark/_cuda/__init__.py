"""The draw on CUDA tensors. The kernels' text is installed in `source`, from core/cuda."""
