# From the repository's root: docker build -f docker/Dockerfile -t kinecue .
FROM python:3.12-slim AS build
COPY . /source
RUN python -m venv --without-pip /opt/kinecue \
    && pip --python /opt/kinecue/bin/python install --no-cache-dir /source \
    && find /opt/kinecue -type d -name tests -prune -exec rm -rf {} +

FROM python:3.12-slim
COPY --from=build /opt/kinecue /opt/kinecue
COPY docker/healthcheck.py /opt/kinecue/
ENV PATH=/opt/kinecue/bin:$PATH \
    NUMBA_CACHE_DIR=/var/cache/kinecue \
    KINECUE_HOST=0.0.0.0 \
    KINECUE_DATA_DIR=/var/lib/kinecue
RUN useradd --uid 10001 --no-create-home kinecue \
    && install -d -o kinecue -m 700 /var/cache/kinecue /var/lib/kinecue
USER 10001
# Kernels are compiled for this processor. On another kind, the first start compiles them again.
RUN python -c "from kinecue.recipes import METHODS, method_named; [method_named(name) for name in METHODS]"
VOLUME /var/lib/kinecue
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=120s CMD ["python", "/opt/kinecue/healthcheck.py"]
ENTRYPOINT ["kinecue"]
CMD ["serve"]
