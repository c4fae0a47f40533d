// A gallery of Radix's primitives, many of which act on pointer events rather than on clicks.

import * as Radix from 'radix-ui';
import {flushSync} from 'react-dom';
import {createRoot} from 'react-dom/client';

import {FRUITS, TEXTS, numbered, spread} from './content.js';
import {checkable, choice, chose, declare, serve, settable, submitted} from './witness.js';
import './gallery.css';
import './radix.css';

function Pressable({name, as: Component = 'button', kind = 'button', ...props}) {
    const control = declare(name, kind);
    return <Component {...control.mark} {...props} onClick={control.activated}>{name}</Component>;
}

function Checkable({name, kind, as: Component, isOn = false}) {
    const control = checkable(name, kind, isOn);
    return <label {...control.mark}>
        <Component defaultChecked={isOn} onCheckedChange={checked => control.toggled(checked)} /> {name}
    </label>;
}

function Toggle({name}) {
    const control = checkable(name, 'toggle');
    return <Radix.Toggle.Root {...control.mark} onPressedChange={isOn => control.toggled(isOn)}>{name}</Radix.Toggle.Root>;
}

function Radios({names}) {
    return <Radix.RadioGroup.Root onValueChange={chose}>
        {names.map(name => <label key={name} {...choice(name, 'radio', names[0]).mark}>
            <Radix.RadioGroup.Item value={name} /> {name}
        </label>)}
    </Radix.RadioGroup.Root>;
}

function Field({name, kind = 'text', values = TEXTS, ...props}) {
    const control = settable(name, kind, props.defaultValue ?? '', values);
    return <Radix.Form.Field name={name} {...control.mark}>
        <Radix.Form.Label>{name}</Radix.Form.Label>{' '}
        <Radix.Form.Control {...props} onBlur={event => control.committed(event.target.value)} />
    </Radix.Form.Field>;
}

function Slider({name, initial, values, ...props}) {
    const control = settable(name, 'slider', initial, values);
    return <Radix.Slider.Root {...control.mark} {...props} className="slider" defaultValue={[initial]}
        onValueCommit={([value]) => control.committed(value)}>
        <Radix.Slider.Track className="track" />
        <Radix.Slider.Thumb className="thumb" aria-label={name} />
    </Radix.Slider.Root>;
}

function Select({name, options, values = options, position}) {
    const {Root, Trigger, Value, Portal, Content, Viewport, Item, ItemText} = Radix.Select;
    const control = settable(name, 'select', options[0], values);
    return <Root defaultValue={options[0]} onValueChange={control.committed}>
        <Trigger {...control.mark} aria-label={name}><Value /></Trigger>
        <Portal>
            <Content {...control.mark} className="popup" position={position}>
                <Viewport>
                    {options.map(option => <Item key={option} value={option}><ItemText>{option}</ItemText></Item>)}
                </Viewport>
            </Content>
        </Portal>
    </Root>;
}

function Tabs({names}) {
    return <Radix.Tabs.Root defaultValue={names[0]} onValueChange={chose}>
        <Radix.Tabs.List>
            {names.map(name => <Radix.Tabs.Trigger key={name} value={name}
                {...choice(name, 'tab', names[0], name === names[0]).mark}>{name}</Radix.Tabs.Trigger>)}
        </Radix.Tabs.List>
        {names.map(name => <Radix.Tabs.Content key={name} value={name} tabIndex={-1}>A page</Radix.Tabs.Content>)}
    </Radix.Tabs.Root>;
}

function menuItems(Item, names, via) {
    return names.map(name => {
        const control = declare(name, 'menuitem', {via});
        return <Item key={name} {...control.mark} onSelect={control.activated}>{name}</Item>;
    });
}

function Dropdown({name, items, submenu, subitems}) {
    const {Root, Trigger, Portal, Content, Item, Sub, SubTrigger, SubContent} = Radix.DropdownMenu;
    const control = declare(name, 'button');
    // A submenu opens when the pointer rests on it, so its callback says nothing about a click.
    const parent = declare(submenu, 'menuitem', {via: [name], quiet: true});
    return <Root onOpenChange={isOpen => isOpen && control.activated()}>
        <Trigger {...control.mark}>{name}</Trigger>
        <Portal>
            <Content className="popup">
                {menuItems(Item, items, [name])}
                <Sub>
                    <SubTrigger {...parent.mark}>{submenu}</SubTrigger>
                    <Portal><SubContent className="popup">{menuItems(Item, subitems, [name, submenu])}</SubContent></Portal>
                </Sub>
            </Content>
        </Portal>
    </Root>;
}

function Menubar({names}) {
    const {Root, Menu, Trigger, Portal, Content, Item} = Radix.Menubar;
    return <Root onValueChange={name => name && declare(name).activated()}>
        {names.map((name, index) => <Menu key={name} value={name}>
            <Trigger {...declare(name, 'menuitem').mark}>{name}</Trigger>
            <Portal><Content className="popup">{menuItems(Item, numbered(`Bar entry ${index + 1} of`, 3), [name])}</Content></Portal>
        </Menu>)}
    </Root>;
}

function Layer({name, buttons, as: {Root, Trigger, Portal, Overlay, Content, Title, Close}}) {
    const control = declare(name, 'button');
    buttons.forEach(button => declare(button, 'button', {via: [name]}));
    return <Root onOpenChange={isOpen => isOpen && control.activated()}>
        <Trigger {...control.mark}>{name}</Trigger>
        {Overlay && <Portal><Overlay className="overlay" /></Portal>}
        <Portal>
            <Content className={Overlay ? 'popup dialog' : 'popup'} aria-describedby={undefined}>
                {Overlay && <Title>A question</Title>}
                {buttons.map(button => <Pressable key={button} name={button} as={Close} />)}
            </Content>
        </Portal>
    </Root>;
}

function Collapsible({name}) {
    const control = declare(name, 'button');
    return <Radix.Collapsible.Root onOpenChange={control.activated}>
        <Radix.Collapsible.Trigger {...control.mark}>{name}</Radix.Collapsible.Trigger>
        <Radix.Collapsible.Content style={{height: 90}}>More about it</Radix.Collapsible.Content>
    </Radix.Collapsible.Root>;
}

function ScrollArea({orientation, children}) {
    const {Root, Viewport, Scrollbar, Thumb} = Radix.ScrollArea;
    return <Root className="scroll-area">
        <Viewport>{children}</Viewport>
        <Scrollbar orientation={orientation}><Thumb /></Scrollbar>
    </Root>;
}

const each = (stem, count, make) => numbered(stem, count).map(make);
const COUNTRIES = numbered('Country', 150);

function Gallery() {
    return <>
        <Radix.Toolbar.Root asChild>
            <header>{each('Header action', 3, name => <Pressable key={name} name={name} as={Radix.Toolbar.Button} />)}</header>
        </Radix.Toolbar.Root>
        <main>
            <section>
                <Menubar names={numbered('Bar menu', 3)} />
                {each('Toggle', 3, name => <Toggle key={name} name={name} />)}
                <Layer name="Open the dialog" buttons={['Keep it', 'Discard it']} as={Radix.Dialog} />
            </section>
            <section>
                {each('Check box', 4, (name, index) =>
                    <Checkable key={name} name={name} kind="checkbox" as={Radix.Checkbox.Root} isOn={index === 1} />)}
                <Checkable name="Mixed box" kind="checkbox" as={Radix.Checkbox.Root} isOn="indeterminate" />
                {each('Switch', 3, name => <Checkable key={name} name={name} kind="switch" as={Radix.Switch.Root} />)}
                <Radios names={numbered('Radio', 4)} />
            </section>
            <Radix.Form.Root onSubmit={submitted}>
                <section>
                    <Field name="Empty field" />
                    <Field name="Filled field" defaultValue="old text" />
                    <Field name="Amount field" kind="number" type="number" step="any" values={[42, -5, 2.5]} />
                    <Field name="Meeting field" kind="date" type="datetime-local" values={['2025-03-09T14:30']} />
                    <Field name="Birthday field" kind="date" type="date" values={['1987-06-05']} />
                    <Radix.Form.Submit>Send the form</Radix.Form.Submit>
                </section>
            </Radix.Form.Root>
            <section>
                <Slider name="Plain slider" initial={30} values={[0, 12, 77, 100]} />
                <Slider name="Stepped slider" initial={200} max={1000} step={50} values={[50, 850]} />
                <Slider name="Inverted slider" initial={5} max={10} inverted values={[2, 9]} />
                <Select name="Short select" options={FRUITS} />
                <Select name="Dropping select" options={FRUITS} position="popper" />
                <Select name="Long select" options={COUNTRIES} values={spread(COUNTRIES)} position="popper" />
            </section>
            <section>
                <Tabs names={numbered('Page tab', 5)} />
                <Dropdown name="Actions menu" items={numbered('Command', 4)} submenu="More commands" subitems={numbered('Nested entry', 3)} />
                <Layer name="Open the popover" buttons={['Apply it', 'Leave it']} as={Radix.Popover} />
            </section>
            <section>{each('Collapsible', 3, name => <Collapsible key={name} name={name} />)}</section>
            <section>
                <ScrollArea orientation="vertical">
                    {each('List row', 16, name => <Pressable key={name} name={name} className="row" />)}
                </ScrollArea>
                <ScrollArea orientation="horizontal">
                    <div className="strip">{each('Strip card', 8, name => <Pressable key={name} name={name} />)}</div>
                </ScrollArea>
            </section>
        </main>
        <footer>{each('Banner action', 2, name => <Pressable key={name} name={name} />)}</footer>
    </>;
}

flushSync(() => createRoot(document.getElementById('gallery')).render(<Gallery />));
serve('.popup');
