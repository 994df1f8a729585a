//! Waits in `wait_NAME` for each kind of lock, until another thread gets to the end of `hold_NAME`.
use std::sync::{mpsc, Barrier, Condvar, Mutex, RwLock};
use std::{thread, time::Duration};

static MUTEX: Mutex<u32> = Mutex::new(0);
static RWLOCK: RwLock<u32> = RwLock::new(0);
static FLAG: Mutex<bool> = Mutex::new(false);
static CONDVAR: Condvar = Condvar::new();
static PARKING: parking_lot::Mutex<u32> = parking_lot::const_mutex(0);

fn pause(held: &Barrier) {
    held.wait();
    thread::sleep(Duration::from_millis(300));
}

macro_rules! case {
    ($wait:ident, $hold:ident, $held:ident, $waits:block, $holds:block) => {{
        #[inline(never)]
        fn $wait() {
            $waits;
            std::hint::black_box(stringify!($wait));
        }
        #[inline(never)]
        fn $hold($held: &Barrier) {
            $holds;
            std::hint::black_box(stringify!($hold));
        }
        let held = Barrier::new(2);
        thread::scope(|scope| {
            scope.spawn(|| $hold(&held));
            held.wait();
            $wait();
        });
    }};
}

static SENDER: Mutex<Option<mpsc::Sender<()>>> = Mutex::new(None);
static RECEIVER: Mutex<Option<mpsc::Receiver<()>>> = Mutex::new(None);

fn main() {
    case!(wait_mutex, hold_mutex, held, { *MUTEX.lock().unwrap() += 1 }, {
        let _guard = MUTEX.lock();
        pause(held)
    });
    case!(wait_rwlock, hold_rwlock, held, { drop(RWLOCK.read()) }, {
        let _guard = RWLOCK.write();
        pause(held)
    });
    case!(
        wait_condvar,
        hold_condvar,
        held,
        { drop(CONDVAR.wait_while(FLAG.lock().unwrap(), |set| !*set)) },
        {
            pause(held);
            *FLAG.lock().unwrap() = true;
            CONDVAR.notify_one()
        }
    );
    let (sender, receiver) = mpsc::channel();
    *SENDER.lock().unwrap() = Some(sender);
    *RECEIVER.lock().unwrap() = Some(receiver);
    case!(
        wait_channel,
        hold_channel,
        held,
        { RECEIVER.lock().unwrap().take().unwrap().recv().unwrap() },
        {
            pause(held);
            SENDER.lock().unwrap().take().unwrap().send(()).unwrap()
        }
    );
    case!(wait_parking, hold_parking, held, { *PARKING.lock() += 1 }, {
        let _guard = PARKING.lock();
        pause(held)
    });
}
