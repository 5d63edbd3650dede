// Every way to run conjugate gradients on the GPU. A build without CUDA includes this too, to say what it lacks.
registry! {
    "gpu-cg-auto" => fused::auto,
    "cusparse-cg" => cusparse::kernel,
}
