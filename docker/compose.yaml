# A dask cluster on one Docker host. docs/clusters.md shows how to use it.
name: uwsim

x-uwsim: &uwsim
  build:
    context: ..
    dockerfile: docker/Dockerfile
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  volumes:
    - data:/data
    - cache:/cache
    # - /path/to/your/toolbox/bin:/toolbox:ro

services:
  scheduler:
    <<: *uwsim
    # It listens on the project's own network, under the name of this service.
    command: dask scheduler --host scheduler --port 8786 --no-dashboard --dashboard-address 127.0.0.1:0
    # A scheduler runs whatever it is sent, so never publish it beyond loopback.
    ports: ["127.0.0.1:8786:8786"]

  worker:
    <<: *uwsim
    command: dask worker tcp://scheduler:8786 --nthreads 1 --no-dashboard --dashboard-address 127.0.0.1:0
    depends_on: [scheduler]
    restart: on-failure
    deploy:
      replicas: 2

  client:
    <<: *uwsim
    profiles: [client] # started by `run`, and not by `up`
    depends_on: [scheduler]

volumes:
  data:
  cache:
