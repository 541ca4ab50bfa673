FROM node:24-bookworm-slim AS build
WORKDIR /source
COPY . .
RUN npm run package
RUN npm install --global --prefix /opt/ambit --ignore-scripts ./release/ambit-api-*.tgz && rm release/*.tgz

FROM node:24-bookworm-slim
COPY --from=build /opt/ambit /opt/ambit
COPY --from=build /source/release /opt/ambit/downloads
RUN install -d -o node -g node -m 700 /var/lib/ambit-server
ENV PATH=/opt/ambit/bin:$PATH \
    NODE_ENV=production \
    AMBIT_HOST=0.0.0.0 \
    AMBIT_DATA_DIR=/var/lib/ambit-server \
    AMBIT_DOWNLOADS_DIR=/opt/ambit/downloads
USER node
VOLUME /var/lib/ambit-server
EXPOSE 4780
HEALTHCHECK CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.AMBIT_PORT || 4780}/readyz`).then((answer) => process.exit(answer.ok ? 0 : 1))"]
CMD ["ambit-server"]
