"""`python -m baselines`, which `torchrun -m` and `accelerate launch -m` need."""

from baselines.cli.app import main

main()
