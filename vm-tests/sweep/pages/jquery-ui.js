// A gallery of jQuery UI's widgets.

import $ from './jquery-global.js';
import 'jquery-ui/dist/jquery-ui.js';
import 'jquery-ui/dist/themes/base/jquery-ui.css';

import {FRUITS, PROSE, TEXTS, WRAPPED_LINKS, numbered, spread} from './content.js';
import {checkable, choice, chose, declare, serve, settable, submitted} from './witness.js';
import './gallery.css';

const gallery = $('#gallery');
const header = $('<header>').appendTo(gallery);
const main = $('<main>').appendTo(gallery);
const footer = $('<footer>').appendTo(gallery);
const section = (parent = main) => $('<section>').appendTo(parent);

function pressable(parent, name, kind, html, via) {
    const control = declare(name, kind, {via});
    return $(html).text(name).attr(control.mark).appendTo(parent).on('click', event => {
        event.preventDefault();
        control.activated();
    });
}

const button = (parent, name, via) => pressable(parent, name, 'button', '<button>', via).button();

function labelled(parent, control, html) {
    const holder = $('<span>').attr(control.mark).appendTo(parent);
    const input = $(html).uniqueId();
    holder.append($('<label>').text(control.name).attr('for', input.attr('id')), ' ', input);
    return input;
}

function checkbox(parent, name) {
    const control = checkable(name, 'checkbox');
    labelled(parent, control, '<input type="checkbox">').checkboxradio()
        .on('change', event => control.toggled(event.target.checked));
}

function radios(parent, names) {
    for (const name of names) {
        labelled(parent, choice(name, 'radio', names[0]), '<input type="radio">').attr('name', names[0])
            .checkboxradio().on('change', () => chose(name));
    }
}

function field(parent, name, values, html = '<input>') {
    const control = settable(name, 'text', '', values);
    return labelled(parent, control, html).on('change', event => control.committed(event.target.value));
}

function autocomplete(parent, name) {
    const control = settable(name, 'text', '', FRUITS);
    labelled(parent, control, '<input>')
        .autocomplete({source: FRUITS, change: event => control.committed(event.target.value)})
        .autocomplete('widget').attr(control.mark);
}

function spinner(parent, name, values, options) {
    const control = settable(name, 'number', 1, values);
    const input = labelled(parent, control, '<input value="1">');
    input.spinner({...options, change: () => control.committed(input.spinner('value'))});
}

/** jQuery UI leaves it to the page to give a slider's handle its role and value. */
function slider(parent, name, values, options) {
    const control = settable(name, 'slider', options.value, values);
    const widget = $('<div style="width: 260px">').attr(control.mark).appendTo(parent).slider(options);
    const handle = widget.find('.ui-slider-handle').attr({
        role: 'slider',
        'aria-label': name,
        'aria-valuemin': widget.slider('option', 'min'),
        'aria-valuemax': widget.slider('option', 'max'),
        'aria-valuenow': options.value,
    });
    widget.on('slide slidechange', (_, {value}) => handle.attr('aria-valuenow', value));
    widget.on('slidechange', (_, {value}) => control.committed(value));
}

function select(parent, name, options, values = options) {
    const control = settable(name, 'select', options[0], values);
    const widget = labelled(parent, control, '<select>').append(options.map(option => $('<option>').text(option)))
        .selectmenu({change: (_, {item}) => control.committed(item.value)});
    widget.selectmenu('widget').attr('aria-label', name);
    widget.selectmenu('menuWidget').attr(control.mark).css('max-height', 220);
}

function tabs(parent, names) {
    const widget = $('<div><ul>').appendTo(parent);
    for (const name of names) {
        const panel = $('<div>A page</div>').uniqueId().appendTo(widget);
        $('<li>').attr(choice(name, 'tab', names[0], name === names[0]).mark).appendTo(widget.children('ul'))
            .append($('<a>').text(name).attr('href', `#${panel.attr('id')}`));
    }
    widget.tabs({activate: (_, {newTab}) => chose(newTab.text())});
}

function accordion(parent, names) {
    const widget = $('<div style="width: 320px">').appendTo(parent);
    for (const name of names)
        widget.append($('<h3>').text(name).attr(choice(name, 'tab', names[0], name === names[0]).mark), $('<div>').text(PROSE));
    widget.accordion({beforeActivate: (_, {newHeader}) => chose(newHeader.text())});
}

function menu(parent, names, submenu, subitems) {
    const item = (name, options) => $('<li>').attr(declare(name, 'menuitem', options).mark).append($('<div>').text(name));
    const nested = $('<ul style="width: 180px">').append(subitems.map(name => item(name, {via: [submenu]})));
    $('<ul style="width: 200px">').append(names.map(name => item(name)), item(submenu).append(nested)).appendTo(parent)
        .menu({select: (_, ui) => declare(ui.item.attr('data-control')).activated()});
}

function dialog(parent, name, buttons) {
    const widget = $('<div title="A question">').dialog({autoOpen: false, modal: true});
    buttons.forEach(label => button(widget, label, [name]).on('click', () => widget.dialog('close')));
    button(parent, name).on('click', () => widget.dialog('open'));
}

numbered('Header action', 3).forEach(name => button(header, name));
numbered('Banner action', 2).forEach(name => button(footer, name));

const buttons = section();
numbered('Plain button', 4).forEach(name => button(buttons, name));
dialog(buttons, 'Open the dialog', ['Keep it', 'Discard it']);

const checks = section();
numbered('Check box', 5).forEach(name => checkbox(checks, name));
radios(checks, numbered('Radio', 4));

const fields = section($('<form>').on('submit', submitted).appendTo(main));
field(fields, 'Plain field', TEXTS);
field(fields, 'Notes field', ['one line', 'first line\nsecond line'], '<textarea>');
autocomplete(fields, 'Suggesting field');
spinner(fields, 'Count spinner', [0, 7, 42], {min: 0, max: 50});
spinner(fields, 'Free spinner', [-5, 1250], {});
spinner(fields, 'Fine spinner', [0.25, 2.5], {step: 0.25});
field(fields, 'Arrival field', ['2025-03-09', '1999-12-31']).datepicker({dateFormat: 'yy-mm-dd'});
fields.append('<button>Send the form</button>');

const ranges = section();
slider(ranges, 'Plain slider', [0, 12, 77, 100], {value: 30});
slider(ranges, 'Stepped slider', [50, 850], {value: 200, max: 1000, step: 50});
const COUNTRIES = numbered('Country', 150);
select(ranges, 'Short select', FRUITS);
select(ranges, 'Long select', COUNTRIES, spread(COUNTRIES));

const panels = section();
tabs(panels, numbered('Page tab', 5));
accordion(panels, numbered('Accordion', 4));
menu(section(), numbered('Command', 5), 'More commands', numbered('Nested entry', 3));

const lists = section();
const outer = $('<div class="scroller" style="width: 340px; height: 240px">').appendTo(lists);
numbered('Outer row', 8).forEach(name => button(outer, name).css({display: 'block', margin: 12}));
const inner = $('<div class="scroller">').appendTo(outer);
numbered('Inner row', 10).forEach(name => button(inner, name).css({display: 'block', margin: 12}));
const checklist = $('<div class="scroller">').appendTo(lists);
numbered('Listed box', 8).forEach(name => checkbox($('<p>').appendTo(checklist), name));

const links = section();
WRAPPED_LINKS.forEach((name, index) => {
    const prose = $('<p class="prose">').text(`${PROSE} `).appendTo(links);
    pressable(prose, name, 'link', '<a href="#">');
    pressable(prose.append(' and '), `Neighbour ${index + 1}`, 'link', '<a href="#">');
});

serve('.ui-dialog, .ui-selectmenu-open, .ui-autocomplete, .ui-datepicker, .ui-menu .ui-menu');
