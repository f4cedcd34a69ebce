import t from 'tap';
import { withLock } from '../../scripts/setup/commands.js';

t.test('holders within one process take turns', async (t) => {
  const [folder, order] = [t.testdir(), [] as string[]];
  const hold = (name: string) =>
    withLock(folder, async () => {
      order.push(name);
      await new Promise(setImmediate);
      order.push(name);
    });
  await Promise.all([hold('first'), hold('second')]);
  t.same(order, ['first', 'first', 'second', 'second']);
});
