// A gallery of Material UI's components.

import * as Mui from '@mui/material';
import {SimpleTreeView, TreeItem} from '@mui/x-tree-view';
import {useState} from 'react';
import {flushSync} from 'react-dom';
import {createRoot} from 'react-dom/client';

import {FRUITS, PROSE, TEXTS, WRAPPED_LINKS, numbered, spread} from './content.js';
import {checkable, choice, chose, declare, serve, settable, submitted} from './witness.js';
import './gallery.css';

function Pressable({name, as: Component = Mui.Button, kind = 'button', via, then, ...props}) {
    const control = declare(name, kind, {via});
    const onClick = event => {
        event.preventDefault();
        control.activated();
        then?.(event);
    };
    return <Component {...control.mark} {...props} onClick={onClick}>{name}</Component>;
}

function Chip({children, ...props}) {
    return <Mui.Chip label={children} {...props} />;
}

function Checkable({name, kind, as: Component, isOn = false}) {
    const control = checkable(name, kind, isOn);
    const input = <Component defaultChecked={isOn} onChange={(_, checked) => control.toggled(checked)} />;
    return <Mui.FormControlLabel {...control.mark} label={name} control={input} />;
}

function Radios({names}) {
    return <Mui.RadioGroup row onChange={(_, name) => chose(name)}>
        {names.map(name => <Mui.FormControlLabel key={name} {...choice(name, 'radio', names[0]).mark}
            value={name} label={name} control={<Mui.Radio />} />)}
    </Mui.RadioGroup>;
}

function Toggle({name}) {
    const [isOn, setOn] = useState(false);
    const control = checkable(name, 'toggle');
    const onChange = () => {
        setOn(!isOn);
        control.toggled(!isOn);
    };
    return <Mui.ToggleButton {...control.mark} value={name} selected={isOn} onChange={onChange}>{name}</Mui.ToggleButton>;
}

/** It commits React's state when it is left, as a form that saves itself does. */
function Field({name, kind = 'text', initial = '', values = TEXTS, ...props}) {
    const [text, setText] = useState(initial);
    const control = settable(name, kind, initial, values);
    return <Mui.TextField {...control.mark} {...props} label={name} value={text}
        onChange={event => setText(event.target.value)} onBlur={() => control.committed(text)} />;
}

function Slider({name, values, ...props}) {
    const control = settable(name, 'slider', props.defaultValue, values);
    return <Mui.Slider {...control.mark} {...props} aria-label={name} sx={{width: 260}}
        onChangeCommitted={(_, value) => control.committed(value)} />;
}

function Select({name, options, values = options, native = false}) {
    const control = settable(name, 'select', options[0], values);
    const Option = native ? 'option' : Mui.MenuItem;
    return <Mui.TextField {...control.mark} select label={name} defaultValue={options[0]} sx={{width: 200}}
        slotProps={{select: {native}}} onChange={event => control.committed(event.target.value)}>
        {options.map(option => <Option key={option} value={option} {...control.mark}>{option}</Option>)}
    </Mui.TextField>;
}

function Autocomplete({name, options}) {
    const control = settable(name, 'select', '', options);
    return <Mui.Autocomplete {...control.mark} options={options} sx={{width: 240}}
        slotProps={{listbox: control.mark}} onChange={(_, option) => control.committed(option ?? '')}
        renderInput={props => <Mui.TextField {...props} label={name} />} />;
}

function Tabs({names}) {
    const [current, setCurrent] = useState(names[0]);
    const onChange = (_, name) => {
        setCurrent(name);
        chose(name);
    };
    return <Mui.Tabs value={current} onChange={onChange} variant="scrollable" sx={{width: 480}}>
        {names.map(name => <Mui.Tab key={name} value={name} label={name}
            {...choice(name, 'tab', names[0], name === names[0]).mark} />)}
    </Mui.Tabs>;
}

function Menu({name, items}) {
    const [anchor, setAnchor] = useState(null);
    const close = () => setAnchor(null);
    items.forEach(item => declare(item, 'menuitem', {via: [name]}));
    return <>
        <Pressable name={name} aria-haspopup="menu" then={event => setAnchor(event.currentTarget)} />
        <Mui.Menu open={anchor !== null} anchorEl={anchor} onClose={close} slotProps={{paper: {sx: {maxHeight: 200}}}}>
            {items.map(item => <Pressable key={item} name={item} as={Mui.MenuItem} then={close} />)}
        </Mui.Menu>
    </>;
}

function Dialog({name, buttons}) {
    const [isOpen, setOpen] = useState(false);
    const close = () => setOpen(false);
    buttons.forEach(button => declare(button, 'button', {via: [name]}));
    return <>
        <Pressable name={name} then={() => setOpen(true)} />
        <Mui.Dialog open={isOpen} onClose={close}>
            <Mui.DialogTitle>A question</Mui.DialogTitle>
            <Mui.DialogActions>{buttons.map(button => <Pressable key={button} name={button} then={close} />)}</Mui.DialogActions>
        </Mui.Dialog>
    </>;
}

function Accordion({name}) {
    const control = declare(name, 'button');
    return <Mui.Accordion onChange={control.activated}>
        <Mui.AccordionSummary {...control.mark}>{name}</Mui.AccordionSummary>
        <Mui.AccordionDetails>{PROSE}</Mui.AccordionDetails>
    </Mui.Accordion>;
}

/** Its branches stay open, so that the middle of a branch's box is always on one of its leaves. */
function Tree({branches}) {
    const item = (name, children) =>
        <TreeItem key={name} itemId={name} label={name} {...declare(name, 'item').mark}>{children}</TreeItem>;
    return <div className="scroller">
        <SimpleTreeView expandedItems={branches} onItemClick={(_, name) => declare(name).activated()}>
            {branches.map((branch, index) => item(branch, numbered(`Leaf ${index + 1} of`, 3).map(leaf => item(leaf))))}
        </SimpleTreeView>
    </div>;
}

const each = (stem, count, make) => numbered(stem, count).map(make);
const COUNTRIES = numbered('Country', 150);

function Gallery() {
    return <>
        <header>{each('Header action', 3, name => <Pressable key={name} name={name} />)}</header>
        <main>
            <section>
                {each('Filled button', 3, name => <Pressable key={name} name={name} variant="contained" />)}
                {each('Chip', 2, name => <Pressable key={name} name={name} as={Chip} />)}
                {each('Toggle', 2, name => <Toggle key={name} name={name} />)}
                <Menu name="Short menu" items={numbered('Command', 3)} />
                <Dialog name="Open the dialog" buttons={['Keep it', 'Discard it']} />
            </section>
            <section>
                {each('Check box', 4, (name, index) =>
                    <Checkable key={name} name={name} kind="checkbox" as={Mui.Checkbox} isOn={index === 1} />)}
                {each('Switch', 3, name => <Checkable key={name} name={name} kind="switch" as={Mui.Switch} />)}
                <Radios names={numbered('Radio', 3)} />
            </section>
            <form onSubmit={submitted}>
                <section>
                    <Field name="Outlined field" />
                    <Field name="Filled field" variant="filled" initial="old text" />
                    <Field name="Secret field" type="password" />
                    <Field name="Notes field" multiline rows={3} values={['one line', 'first line\nsecond line']} />
                    <Field name="Amount field" kind="number" type="number" initial="1" values={[42, -5, 1250]} />
                    <Field name="Arrival field" kind="date" type="date" initial="2024-01-15" values={['2025-03-09', '1999-12-31']} />
                    <Field name="Alarm field" kind="date" type="time" initial="08:00" values={['14:30', '00:05']} />
                    <Pressable name="Send the form" type="submit" />
                </section>
            </form>
            <section>
                <Slider name="Plain slider" defaultValue={30} values={[0, 12, 77, 100]} />
                <Slider name="Stepped slider" defaultValue={20} step={10} marks values={[50, 90]} />
                <Slider name="Fine slider" defaultValue={0} min={-1} max={1} step={0.25} values={[-0.75, 0.5]} />
                <Select name="Short select" options={FRUITS} />
                <Select name="Long select" options={COUNTRIES} values={spread(COUNTRIES)} />
                <Select name="Native select" options={FRUITS} native />
                <Autocomplete name="Suggesting field" options={FRUITS} />
            </section>
            <section>
                <Tabs names={numbered('Scrolling tab', 8)} />
                <div>{each('Accordion', 3, name => <Accordion key={name} name={name} />)}</div>
            </section>
            <section>
                <Tree branches={numbered('Branch', 3)} />
                <Mui.List className="scroller">
                    {each('List row', 14, name => <Pressable key={name} name={name} as={Mui.ListItemButton} />)}
                </Mui.List>
                <Menu name="Long menu" items={numbered('Entry', 10)} />
            </section>
            <section>
                {WRAPPED_LINKS.map((name, index) => <p key={name} className="prose">
                    {PROSE} <Pressable name={name} kind="link" as={Mui.Link} href="#" /> and{' '}
                    <Pressable name={`Neighbour ${index + 1}`} kind="link" as={Mui.Link} href="#" />
                </p>)}
                <div className="hover-row">A row <Pressable name="Shown on hover" className="on-hover" /></div>
            </section>
        </main>
        <footer>{each('Banner action', 2, name => <Pressable key={name} name={name} />)}</footer>
    </>;
}

flushSync(() => createRoot(document.getElementById('gallery')).render(<Gallery />));
serve('.MuiModal-root, .MuiPopper-root');
