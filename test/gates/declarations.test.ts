import { takeCensus } from '../../src/gates/census/compare.js';
import { readTestFile } from '../../src/gates/test-files/declarations.js';

it.each([
  [
    'a.test.ts',
    "it.each<Row>([[1]])('adds %i', (n) => {}); xit('b', () => {}); /a/.test(x); // test('c', () => {})\nconst s = `test('d', f)`;",
    ['adds %i', 'b skip'],
  ],
  [
    'a.test.js',
    "describe.skip('g', () => { test('a', f); }); test('b', { skip: isWindows }, f); test('c', { only: true }, f);",
    ['a skip', 'b', 'c only'],
  ],
  [
    'a.test.tsx',
    "it.each`\n a\n ${1}`('shows $a', () => <p>it's</p>); test('b', (t) => { t.skip(); });",
    ['shows $a', 'b skip'],
  ],
  [
    'test_a.py',
    'def test_a():\n    pass\n@pytest.mark.xfail\ndef test_b():\n    pass\n@pytest.mark.skipif(WINDOWS)\nasync def test_c():\n    pass\n@pytest.fixture\ndef test_data():\n    pass\n',
    ['test_a', 'test_b skip', 'test_c'],
  ],
  [
    'test_b.py',
    'pytestmark = [pytest.mark.slow, pytest.mark.skip(reason="x")]\ndef test_a():\n    pass\n',
    ['test_a skip'],
  ],
  [
    'test_c.py',
    'class TestA:\n    pytestmark = pytest.mark.skip\n    def test_a(self): pass\ndef test_b(): pass\n',
    ['test_a skip', 'test_b'],
  ],
  [
    'a_test.go',
    'package a\nfunc TestMain(m *M) {}\nfunc TestA(t *T) { if short { t.Skip() } }\nfunc TestB(t *T) {\n t.Skip("later")\n}\n',
    ['TestA', 'TestB skip'],
  ],
  [
    'lib.rs',
    '#[tokio::test(flavor = "multi_thread")]\nasync fn a() {}\n\n#[test]\n#[ignore]\nfn b() {}\n#[cfg(test)]\nfn c() {}',
    ['a', 'b skip'],
  ],
  [
    'ATest.java',
    'class ATest { @ParameterizedTest @ValueSource(ints = {1, 2}) void a(int n) {} @Disabled("x") @Test void b() {} void c() {} }',
    ['a', 'b skip'],
  ],
  ['ATest.kt', 'class ATest {\n @Test\n fun `rejects a negative amount`() {\n }\n}\n', ['rejects a negative amount']],
  [
    'ATests.cs',
    'class A { [Test, Ignore("x")] public void B() {} [Fact(Skip = "x")] void C() {} [TestCase(1)] void D(int n) {} }',
    ['B skip', 'C skip', 'D'],
  ],
  [
    'a_spec.rb',
    "it 'works' do\n  skip if slow\nend\nxit 'waits' do\nend\ndef test_a\n  skip\nend\n",
    ['works', 'waits skip', 'test_a skip'],
  ],
  [
    'ATest.php',
    '<?php class ATest { public function testA() {} #[Test] public function b() {} function c() {} }',
    ['testA', 'b'],
  ],
  ['a.bats', '@test "adds" {\n  run add 1\n}\n@test "waits" {\n  skip\n}\n', ['adds', 'waits skip']],
])('finds the tests of %s', async (path, text, wanted) => {
  const { tests } = await readTestFile(path, text);
  expect(tests.map(({ title, mark }) => [title, mark].join(' ').trim())).toEqual(wanted);
});

it('counts the values of a table as those of its test', async () => {
  const text = 'class ATest { @ParameterizedTest @ValueSource(ints = {1, 2}) void a(int n) { f("é😀", 3); } }';
  expect((await readTestFile('ATest.java', text)).tests).toMatchObject([{ literals: ['1', '2', 'é😀', '3'] }]);
});

describe('a test whose name has changed', () => {
  const censusOf = async (path, [was, before], [is, after]) => {
    const listed = (name) => [{ name, group: 'shop.AmountTest', status: 'passed' }];
    const files = { before: [await readTestFile(path, before)], after: [await readTestFile(path, after)] };
    return takeCensus(listed(was), listed(is), files);
  };
  const java = (name, body) => [name, `class AmountTest { @Test @DisplayName("${name}") void t() { ${body} } }`];
  const rejects = 'assertThrows(Bad.class, () -> new Amount(-5));';

  it('is known by its body under a display name', async () => {
    const [path, old] = ['src/test/java/shop/AmountTest.java', java('rejects a negative amount', rejects)];
    const unrelated = await censusOf(
      path,
      old,
      java('accepts a positive amount', 'assertEquals(7, new Amount(7).value());'),
    );
    expect(unrelated).toMatchObject({ renames: [], vanished: [{ name: 'rejects a negative amount' }] });
    const renamed = await censusOf(path, old, java('refuses what is below zero', rejects));
    expect(renamed).toMatchObject({ vanished: [], renames: [{ altered: false }] });
    expect(renamed.renames[0].isGuess).toBeUndefined();
  });

  it('is only guessed at in a language with no grammar', async () => {
    const census = await censusOf('AmountTest.scala', ['rejects a negative amount', ''], ['adds up', '']);
    expect(census).toMatchObject({ vanished: [], renames: [{ isGuess: true }] });
  });
});
