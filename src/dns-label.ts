/** What a pipeline's name must be. Kubernetes asks the same of its own. */
export const DNS_LABEL = /^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/;
