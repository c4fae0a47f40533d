// Names and values that the galleries share.

/** Names of equal length, so that none is part of another. */
export const numbered = (stem, count) =>
    Array.from({length: count}, (_, index) => `${stem} ${String(index + 1).padStart(String(count).length, '0')}`);

/** A few of a long list, from its start to its end. */
export const spread = names => [0.02, 0.3, 0.55, 0.8, 0.99].map(part => names[Math.floor(part * names.length)]);

export const TEXTS = ['Zoë Müller', 'plain words', '12 High St.', 'a@example.org'];
export const FRUITS = ['Apple', 'Apricot', 'Banana', 'Cherry', 'Grape', 'Grapefruit'];
export const PROSE = 'This sentence is here so that the link after it starts near the end of a line,';
export const WRAPPED_LINKS = numbered('Wrapped link', 2).map(name => `${name} that runs on to the next line`);
