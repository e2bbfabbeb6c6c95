// Run from the folder above, which holds both the page and these tests.
import js from '@eslint/js';
import globals from 'globals';

const markup = ['innerHTML', 'outerHTML', 'insertAdjacentHTML', 'setHTMLUnsafe', 'write'];

export default [
  js.configs.recommended,
  { rules: { eqeqeq: 'error', 'no-var': 'error', 'prefer-const': ['error', { destructuring: 'all' }], 'no-eval': 'error' } },
  {
    files: ['page/*.js'],
    languageOptions: { globals: globals.browser },
    rules: {
      'no-restricted-properties': ['error', ...markup.map((property) => ({ property, message: 'Names and values must stay text.' }))],
    },
  },
  { files: ['browser/*.js'], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
