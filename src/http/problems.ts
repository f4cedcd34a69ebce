import { STATUS_CODES } from 'node:http';
import type { Socket } from 'node:net';
import type { FastifyError, FastifyInstance, FastifyReply, FastifyRequest, FastifyServerOptions } from 'fastify';
import { toProblem } from '../addon/faults.js';
import { Problem } from '../errors/problem.js';
import { quote } from '../errors/wording.js';
import { METHODS, pathToLog } from './requests.js';

export const PROBLEM_TYPE = 'application/problem+json';
const RETRY_AFTER_SECONDS = 1;

/** Whatever a hook or a route threw, as the client should see it. */
export function problemOf(error: FastifyError | Problem): Problem {
  if (error instanceof Problem) return error;
  if (error.validation) {
    const faults = error.validation.map(({ instancePath, message }) => `${instancePath.slice(1)}: ${message}`);
    return new Problem('invalid_parameter', `${faults.join('; ')}.`);
  }
  const status = error.statusCode ?? 500;
  return status < 500 ? new Problem('bad_request', `${error.message}.`) : toProblem(error);
}

function sendProblem(error: FastifyError | Problem, request: FastifyRequest, reply: FastifyReply): void {
  const problem = problemOf(error);
  if (problem.isServerFault || problem.code === 'unhealthy')
    request.log.error({ err: problem.cause ?? problem, path: pathToLog(request.url) }, problem.message);
  if (problem.code === 'unauthorized') void reply.header('www-authenticate', 'Bearer');
  if (problem.code === 'request_timeout') void reply.header('connection', 'close');
  if (problem.isPassing) void reply.header('retry-after', RETRY_AFTER_SECONDS);
  // Clients of the Open Inference Protocol read `error`.
  const body = request.url.startsWith('/v2') ? { error: problem.message, ...problem.body } : problem.body;
  // As a Buffer, it passes by the route's serializer and keeps the media type free of a charset.
  void reply
    .code(problem.status)
    .type(PROBLEM_TYPE)
    .send(Buffer.from(JSON.stringify(body)));
}

/** For what Node's HTTP parser refuses, before there is a request. */
function onClientError(error: Error & { code?: string }, socket: Socket): void {
  const problem =
    error.code === 'HPE_HEADER_OVERFLOW'
      ? new Problem('headers_too_large', 'The URL and headers are too long. Send data in the body.')
      : error.code === 'ERR_HTTP_REQUEST_TIMEOUT'
        ? new Problem('request_timeout', 'The request did not arrive in time. Send it again.')
        : new Problem('bad_request', 'This is not valid HTTP/1.1.');
  if (socket.writable && socket.writableLength === 0) {
    const body = JSON.stringify(problem.body);
    const headers = `Content-Type: ${PROBLEM_TYPE}\r\nContent-Length: ${Buffer.byteLength(body)}\r\nConnection: close`;
    socket.write(`HTTP/1.1 ${problem.status} ${STATUS_CODES[problem.status]}\r\n${headers}\r\n\r\n${body}`);
  }
  socket.destroy();
}

export const problemOptions = {
  frameworkErrors: sendProblem,
  clientErrorHandler: onClientError,
  return503OnClosing: false,
} satisfies FastifyServerOptions;

/** With `problemOptions`, makes every error answer problem+json. */
export function useProblems(app: FastifyInstance): void {
  app.setErrorHandler(sendProblem);
  app.setNotFoundHandler(({ method, url }) => {
    // Fastify's types omit that it answers null.
    const others = METHODS.filter((other) => (app.findRoute({ method: other, url }) as unknown) !== null);
    const remedy = others.length > 0 ? `This path takes ${others.join(', ')}.` : 'See /docs.';
    throw new Problem('not_found', `There is no route ${method} ${quote(pathToLog(url))}. ${remedy}`);
  });
}
