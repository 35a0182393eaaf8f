import { pathMatcher } from '../../platform/files/patterns.js';
import { holds } from './locate.js';
import { locateTest, type TestFiles } from './renames.js';
import { testId, type TestCase } from '../reports/test-case.js';

/** Whether `removes_tests` names a test of the base: by its file, its name, its id or a group around it. */
export function waiverOf(removes: string[], files: TestFiles): (test: TestCase) => boolean {
  const namesFile = pathMatcher(removes);
  return (test) => {
    if (removes.length === 0) return false;
    const { file, declaration } = locateTest(test, files.before, files.after);
    const path = test.file ?? file?.path ?? files.before.find((one) => holds(one, test))?.path;
    const names = [test.name, declaration?.title ?? test.name, testId(test), test.group, ...test.group.split(' > ')];
    const inFile = path ? names.flatMap((name) => [`${path} > ${name}`, `${path}::${name}`]) : [];
    return (path !== undefined && namesFile(path)) || [...names, ...inFile].some((name) => removes.includes(name));
  };
}
