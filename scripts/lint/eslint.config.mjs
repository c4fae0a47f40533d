import js from '@eslint/js';

const GJS_GLOBALS = {global: 'readonly', logError: 'readonly', console: 'readonly'};

export default [
    js.configs.recommended,
    {
        languageOptions: {globals: GJS_GLOBALS},
        rules: {eqeqeq: 'error', 'no-var': 'error', 'prefer-const': 'error'},
    },
];
