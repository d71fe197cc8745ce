//! The guard's protocol, checked by stateright over every interleaving of file calls and crashes.
//!
//! Each process makes one attempt, and may die at any point, after its work too. An attempt that
//! fails leaves nothing behind, so a second one is the same as another process's first.

mod native;
mod replay;
mod typescript;
mod world;

use stateright::{Checker, Model, Property};
use world::Kind::{self, *};
use world::{Call, GHOST, Id, Name, Pid, SLOTS, Slot, World};

type Start = [Slot; SLOTS];

const fn ghost(serial: u8) -> Id {
    Id { maker: GHOST, serial }
}

const fn dead_folder(serial: u8) -> Slot {
    Slot::Folder(Name::OwnerFile(ghost(serial)), ghost(serial))
}

const FOLDER_STARTS: [Start; 5] = [
    [Slot::Vacant; SLOTS],
    [dead_folder(0), Slot::Vacant, Slot::Vacant],
    [Slot::Folder(Name::Marker { id: ghost(9), promises_lock: false }, ghost(0)), Slot::Vacant, Slot::Vacant],
    [Slot::EmptyFolder, Slot::Vacant, Slot::Vacant],
    [dead_folder(0), dead_folder(1), Slot::Vacant],
];

const SINGLE_FILE_STARTS: [Start; 4] = [
    [Slot::SingleFile(ghost(0)), Slot::Vacant, Slot::Vacant],
    [Slot::SingleFile(ghost(0)), dead_folder(1), Slot::Vacant],
    [Slot::SingleFile(ghost(0)), Slot::SingleFile(ghost(1)), Slot::Vacant],
    [Slot::SingleFile(ghost(0)), Slot::SingleFile(ghost(1)), dead_folder(2)],
];

const ADDON_NEVER_STEALS: &str = "the addon never takes a guard from its live holder";
const TYPESCRIPT_NEVER_STEALS: &str = "TypeScript never takes a guard from its live holder";
const NEVER_WEDGED: &str = "once all have stopped, a newcomer gets the guard at its first attempt";
const SOMEONE_GETS_IN: &str = "a process holds the guard after another has died";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Action {
    Call(Pid),
    Die(Pid),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct State {
    world: World,
    /// Nothing is promised after a theft, so the run ends there.
    thief: Option<Kind>,
}

struct Protocol {
    starts: Vec<Start>,
    kinds: Vec<Kind>,
}

impl Protocol {
    fn new(starts: &[Start], kinds: &[Kind]) -> Self {
        Self { starts: starts.to_vec(), kinds: kinds.to_vec() }
    }

    fn lets_a_newcomer_in(&self, world: &World) -> bool {
        let (mut world, newcomer) = (world.clone(), self.kinds.len());
        let kinds = [self.kinds.as_slice(), &[Native]].concat();
        world.spawn(&kinds);
        while let process = &world.processes[newcomer]
            && process.next.is_some()
        {
            if process.guards.iter().any(|(slot, _)| *slot == 0) {
                return true;
            }
            world.step(newcomer as Pid, &kinds);
        }
        false
    }

    /// The properties that do not hold.
    fn failures(self) -> Vec<&'static str> {
        let kinds = self.kinds.clone();
        let checker = self.checker().spawn_dfs().join();
        println!("{kinds:?}: {} states", checker.unique_state_count());
        checker.assert_any_discovery(SOMEONE_GETS_IN);
        let all = [ADDON_NEVER_STEALS, TYPESCRIPT_NEVER_STEALS, NEVER_WEDGED].into_iter();
        let found = all.filter_map(|name| Some((name, checker.discovery(name)?.into_actions())));
        found
            .inspect(|(name, actions)| println!("Not so: {name}\n{actions:?}"))
            .map(|(name, _)| name)
            .collect()
    }
}

impl Model for Protocol {
    type State = State;
    type Action = Action;

    fn init_states(&self) -> Vec<State> {
        self.starts
            .iter()
            .map(|slots| State { world: World::new(*slots, &self.kinds), thief: None })
            .collect()
    }

    fn actions(&self, state: &State, actions: &mut Vec<Action>) {
        for (pid, process) in (0..).zip(&state.world.processes).filter(|_| state.thief.is_none()) {
            let is_held_up =
                |call: &Call| matches!(call, Call::MoveAway(slot) if state.world.has_open_file(*slot));
            actions.extend(process.next.filter(|call| !is_held_up(call)).map(|_| Action::Call(pid)));
            actions.extend((!process.is_dead).then_some(Action::Die(pid)));
        }
    }

    fn next_state(&self, state: &State, action: Action) -> Option<State> {
        let (mut world, Action::Call(pid) | Action::Die(pid)) = (state.world.clone(), action);
        match action {
            Action::Call(_) => world.step(pid, &self.kinds),
            Action::Die(_) => world.kill(pid),
        }
        let breaks_a_claim = action == Action::Call(pid) && state.world.is_about_to_break_a_claim(pid);
        let thief =
            (breaks_a_claim || !world.holders_have_their_guards()).then(|| self.kinds[usize::from(pid)]);
        Some(State { world, thief })
    }

    fn properties(&self) -> Vec<Property<Self>> {
        vec![
            Property::always(ADDON_NEVER_STEALS, |_, state: &State| {
                state.thief.is_none_or(Kind::is_typescript)
            }),
            Property::always(TYPESCRIPT_NEVER_STEALS, |_, state: &State| {
                !state.thief.is_some_and(Kind::is_typescript)
            }),
            Property::always(NEVER_WEDGED, |model: &Self, State { world, .. }| {
                world.processes.iter().any(|it| it.next.is_some()) || model.lets_a_newcomer_in(world)
            }),
            Property::sometimes(SOMEONE_GETS_IN, |_, State { world, .. }: &State| {
                world.processes.iter().any(|it| it.is_dead)
                    && world.processes.iter().any(|it| it.guards.iter().any(|(slot, _)| *slot == 0))
            }),
        ]
    }
}

#[track_caller]
fn assert_sound(starts: &[Start], kinds: &[Kind]) {
    assert_eq!(Protocol::new(starts, kinds).failures(), [""; 0], "{kinds:?}");
}

#[test]
fn two_addons_and_a_typescript_peer_recover_a_folder_safely() {
    assert_sound(&FOLDER_STARTS[..2], &[Native, Native, TypeScript]);
}

#[test]
fn two_processes_recover_every_form_safely() {
    for peer in [Native, NativeWithoutLocks, InContainer, TypeScript] {
        assert_sound(&FOLDER_STARTS, &[Native, peer]);
        assert_sound(&SINGLE_FILE_STARTS, &[Native, peer]);
    }
}

#[test]
#[ignore = "slow when unoptimised; `npm run stress` runs it"]
fn a_token_that_comes_back_is_caught() {
    let failures = Protocol::new(&FOLDER_STARTS[1..2], &[ReusesItsToken, Native, TypeScript]).failures();
    assert_eq!(failures, [TYPESCRIPT_NEVER_STEALS]);
}

#[test]
fn on_windows_only_an_exclusive_rename_makes_one_reclaimer() {
    assert_sound(&FOLDER_STARTS, &[NativeWithoutLocks, TypeScriptOnWindows]);
    let failures = Protocol::new(&FOLDER_STARTS[1..2], &[SharesItsRename; 2]).failures();
    assert!(failures.contains(&ADDON_NEVER_STEALS));
}

#[test]
fn a_reclaim_without_a_claim_is_caught() {
    assert!(Protocol::new(&FOLDER_STARTS, &[SkipsTheClaim, Native]).failures().contains(&ADDON_NEVER_STEALS));
}

#[test]
fn a_single_file_removed_without_a_second_look_is_caught() {
    let failures = Protocol::new(&SINGLE_FILE_STARTS[..1], &[SkipsTheSecondLook, Native]).failures();
    assert!(failures.contains(&ADDON_NEVER_STEALS));
}

#[test]
#[ignore = "minutes when unoptimised; `npm run stress` runs it"]
fn three_processes_recover_a_folder_and_a_single_file_safely() {
    assert_sound(&FOLDER_STARTS, &[InContainer; 3]);
    assert_sound(&FOLDER_STARTS, &[NativeWithoutLocks, NativeWithoutLocks, TypeScriptOnWindows]);
    for kinds in [
        [Native, Native, Native],
        [NativeWithoutLocks, NativeWithoutLocks, NativeWithoutLocks],
        [Native, Native, TypeScript],
        [Native, NativeWithoutLocks, TypeScript],
        [Native, TypeScript, TypeScript],
    ] {
        assert_sound(&FOLDER_STARTS, &kinds);
        // A TypeScript peer that set out to remove a single file can judge a folder that has taken
        // its place, and move it under a reclaimer, or move its successor. No other process can prevent it.
        let known_race = kinds.contains(&TypeScript).then_some(TYPESCRIPT_NEVER_STEALS);
        assert_eq!(
            Protocol::new(&SINGLE_FILE_STARTS[..1], &kinds).failures(),
            known_race.as_slice(),
            "{kinds:?}"
        );
    }
}
