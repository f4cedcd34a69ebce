apiVersion: v2
name: headrace
description: Preprocessing pipelines as a service, on CUDA and CPU
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: '>=1.27.0-0'
