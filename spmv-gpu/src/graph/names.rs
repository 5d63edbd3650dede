// Every graph kernel, ours first. A build without CUDA includes this too, to say what it lacks.
registry! {
    "gpu-rebuild" => own::rebuild,
    "gpu-merge" => own::merge,
    "cusparse-rebuild" => baseline::rebuild,
}
