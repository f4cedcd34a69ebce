# kubectl create configmap headrace-transformer --from-file=examples/kserve/transformer.mjs
apiVersion: serving.kserve.io/v1beta1
kind: InferenceService
metadata:
  name: classifier
spec:
  predictor:
    model:
      modelFormat: { name: onnx }
      protocolVersion: v2
      storageUri: s3://models/classifier # Its input is named as the pipeline's output.
  transformer:
    containers:
      - name: kserve-container
        image: node:22-slim
        command: [node, /app/transformer.mjs]
        args: [--pipeline, classify]
        volumeMounts: [{ name: transformer, mountPath: /app }]
      - name: headrace
        image: headrace # Your build of the Dockerfile.
        # Only the transformer may call it.
        env: [{ name: HEADRACE_HOST, value: 127.0.0.1 }]
    volumes: [{ name: transformer, configMap: { name: headrace-transformer } }]
