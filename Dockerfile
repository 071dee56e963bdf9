# docker build -t nner-jax .
# docker run -p 127.0.0.1:9090:9090 nner-jax --model=english
# docker run -p 127.0.0.1:9090:9090 -v "$PWD/runs/mine/model:/model:ro" nner-jax --model=/model
FROM python:3.12-slim
COPY pyproject.toml constraints.txt README.md /src/
COPY configs /src/configs
COPY nner_jax /src/nner_jax
RUN pip install --no-cache-dir --constraint /src/constraints.txt '/src[serve]' \
    && useradd --create-home --uid 1000 nner
USER 1000
WORKDIR /home/nner
EXPOSE 9090
ENTRYPOINT ["nner-jax", "serve", "--host=0.0.0.0"]
