import t from 'tap';
import { adding } from '../store/rig.js';
import { filled, frameOf } from '../support/inputs.js';
import { readerSpec } from '../support/readers.js';
import { Service } from '../support/service.js';
import { connect, refusalOf } from '../triton/grpc-client.js';

async function scrape(service: Service) {
  const lines = (await service.get('/metrics')).bytes.toString().split('\n');
  const series = lines.filter((line) => line.startsWith('headrace_call_')).map((line) => line.split(' '));
  return Object.fromEntries(series.map(([name = '', value]) => [name.slice('headrace_call_'.length), Number(value)]));
}

for (const threads of ['0', '1']) {
  t.test(`calls and failures by pipeline and transport, with ${threads} socket threads`, async (t) => {
    const root = t.testdir({ 'a.bin': 'a' });
    const flags = { 'state-dir': root, 'data-roots': root, 'grpc-port': '0', 'socket-threads': threads };
    const service = await Service.start(t, flags);
    const frame = frameOf([filled([1])]);
    await service.put('p', adding(1));
    await service.post('p/run', frame);
    await service.put('p', adding(2));
    await service.post('p/run');
    await service.post('p/preview', frame);
    await service.post('unknown/run', frame);
    const stream = await service.stream('p');
    for (const message of [frame, frame, Buffer.of()]) {
      stream.socket.send(message);
      await stream.next();
    }
    await refusalOf(connect(t, service.grpcPort).infer({ model_name: 'p' }));
    await service.put('r', readerSpec('file', { files: ['a.bin'] }));
    await service.post('r/run');

    const found = await scrape(service);
    t.has(found, {
      'duration_seconds_count{pipeline="p",transport="http"}': 2,
      'duration_seconds_bucket{pipeline="p",transport="http",le="60"}': 2,
      'duration_seconds_bucket{pipeline="p",transport="http",le="+Inf"}': 2,
      'duration_seconds_count{pipeline="p",transport="websocket"}': 3,
      'duration_seconds_count{pipeline="p",transport="grpc"}': 1,
      'duration_seconds_count{pipeline="r",transport="http"}': 1,
    });
    t.ok(found['duration_seconds_sum{pipeline="r",transport="reader"}']);
    t.same(
      Object.entries(found).filter(([name]) => name.startsWith('failures')),
      [
        ['failures_total{pipeline="p",transport="http",cause="nothing_fed"}', 1],
        ['failures_total{pipeline="p",transport="grpc",cause="invalid_input"}', 1],
        ['failures_total{pipeline="p",transport="websocket",cause="malformed_frame"}', 1],
      ],
    );
    for (const name of ['p', 'r']) await service.request('DELETE', name);
    t.same(await scrape(service), {}, 'the series go with their pipelines');
  });
}

t.test('a call that is refused before it is admitted counts for its pipeline', async (t) => {
  const flags = { 'grpc-port': '0', 'max-frame-bytes': '65536' };
  const service = await Service.start(t, flags);
  const frame = frameOf([filled([1])]);
  await service.put('p', adding(1));
  await service.post('p/run?sample=-1', frame);
  await service.post('p/run?shardId=1', frame);
  await service.post(`p@${'0'.repeat(32)}/run`, frame);
  await service.post('p/inputs/wrong', frame);
  await service.post('p/preview?sample=-1', frame);
  await service.get('p/stream?p.wrong=1');
  await service.post('p/run', frame, { origin: 'http://other.example' });
  const stream = await service.stream('p');
  stream.socket.send('{"type": "wrong"}');
  await stream.next();
  await refusalOf(connect(t, service.grpcPort).infer({ model_name: 'p', raw: [Buffer.alloc(70_000)] }));

  const found = await scrape(service);
  t.same(
    Object.entries(found).filter(([name]) => name.startsWith('failures')),
    [
      ['failures_total{pipeline="p",transport="http",cause="revision_not_found"}', 1],
      ['failures_total{pipeline="p",transport="http",cause="input_not_found"}', 1],
      ['failures_total{pipeline="p",transport="http",cause="invalid_parameter"}', 2],
      ['failures_total{pipeline="p",transport="grpc",cause="too_large"}', 1],
      ['failures_total{pipeline="p",transport="websocket",cause="invalid_parameter"}', 1],
      ['failures_total{pipeline="p",transport="websocket",cause="invalid_message"}', 1],
    ],
  );
  t.equal(found['duration_seconds_count{pipeline="p",transport="http"}'], 4, 'each once, and no preview or stranger');
});
