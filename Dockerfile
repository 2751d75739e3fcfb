# Trains and predicts with the readers. See "In a container" in docs/systems/training.md.
FROM python:3.11-slim

# For --compile.
RUN apt-get update && apt-get install -y --no-install-recommends g++ && rm -rf /var/lib/apt/lists/*

# For an NVIDIA GPU, build with --build-arg TORCH_INDEX=https://pypi.org/simple and run with --gpus all.
# That PyTorch brings CUDA 13, so the host needs the NVIDIA Container Toolkit and a driver from 580 on.
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
RUN pip install --no-cache-dir --index-url "$TORCH_INDEX" torch==2.13.0

COPY pyproject.toml README.md LICENSE /src/
COPY qrcd_eval /src/qrcd_eval
COPY baselines /src/baselines
COPY leaderboard /src/leaderboard
RUN pip install --no-cache-dir '/src[retrieve]'

# Data, models and experiments all go to the folder that is mounted here, so they outlive the container.
WORKDIR /data
# PyTorch asks for a user name and a home, and an id given with --user has neither.
ENV QRCD_DATA_DIR=/data/qrcd HF_HOME=/data/huggingface USER=qrcd HOME=/tmp
ENTRYPOINT ["baselines"]
CMD ["--help"]
