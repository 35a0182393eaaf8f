import { makeRepo } from '../support/repo.js';
import { NO_REPORT, openGates } from './support.js';

it('Python tests that import the checkout’s code stop the run, until the advice is taken', async () => {
  const repo = makeRepo({
    'src/shop/__init__.py': 'def total(): return 1\n',
    'tests/test_shop.py':
      'import unittest\nfrom shop import total\nclass T(unittest.TestCase):\n    def test_total(self): self.assertEqual(total(), 1)\n',
  });
  // What `pip install -e .` leaves in a virtualenv.
  repo.sh('python3 -m venv --without-pip ../venv; echo "$PWD/src" > "$(echo ../venv/lib/*/site-packages)/shop.pth"');
  const config = { ...NO_REPORT, test_command: `${repo.dir}/venv/bin/python -B -m unittest discover -s tests` };
  const editable = await (await openGates({}, config, { repo })).baseline();
  expect(editable).toMatchObject({ status: 'broken', summary: expect.stringContaining('env: {PYTHONPATH: src}') });
  const fixed = await openGates({}, { ...config, env: { PYTHONPATH: 'src' } }, { repo, run: 'fixed' });
  expect((await fixed.baseline()).status).toBe('green');
});
