import type { ErrorCode, Problem } from '../../errors/problem.js';

/** In the order of their numbers. */
const STATUSES = [
  ...['OK', 'CANCELLED', 'UNKNOWN', 'INVALID_ARGUMENT', 'DEADLINE_EXCEEDED', 'NOT_FOUND', 'ALREADY_EXISTS'],
  ...['PERMISSION_DENIED', 'RESOURCE_EXHAUSTED', 'FAILED_PRECONDITION', 'ABORTED', 'OUT_OF_RANGE', 'UNIMPLEMENTED'],
  ...['INTERNAL', 'UNAVAILABLE', 'DATA_LOSS', 'UNAUTHENTICATED'],
] as const;
type Status = (typeof STATUSES)[number];

const BY_CODE: Partial<Record<ErrorCode, Status>> = {
  not_found: 'UNIMPLEMENTED',
  cancelled: 'CANCELLED',
  region_exists: 'ALREADY_EXISTS',
  pipeline_closed: 'ABORTED',
};
const BY_HTTP_STATUS: Record<number, Status> = {
  401: 'UNAUTHENTICATED',
  403: 'PERMISSION_DENIED',
  404: 'NOT_FOUND',
  408: 'DEADLINE_EXCEEDED',
  409: 'FAILED_PRECONDITION',
  413: 'RESOURCE_EXHAUSTED',
  504: 'DEADLINE_EXCEEDED',
};

/** What may succeed later is UNAVAILABLE, which is the status that clients and meshes retry. */
export function statusOf(problem: Problem | undefined): Status {
  if (!problem) return 'OK';
  if (problem.isPassing) return 'UNAVAILABLE';
  const otherwise = problem.status < 500 ? 'INVALID_ARGUMENT' : 'INTERNAL';
  return BY_CODE[problem.code] ?? BY_HTTP_STATUS[problem.status] ?? otherwise;
}

/** Clients refuse metadata of over 8 KiB, and a byte may take three once it is escaped. */
const MAX_DETAIL_BYTES = 2000;

export function trailersOf(problem: Problem | undefined): Record<string, string> {
  const status = { 'grpc-status': String(STATUSES.indexOf(statusOf(problem))) };
  if (!problem) return status;
  const detail = Buffer.from(problem.message).toString('utf8', 0, MAX_DETAIL_BYTES);
  return {
    ...status,
    'grpc-message': detail.replace(/[^ -$&-~]+/g, encodeURIComponent),
    'headrace-code': problem.code,
  };
}
